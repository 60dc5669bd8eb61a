declare module "*/SKILL.md" {
  const text: string;
  export default text;
}
