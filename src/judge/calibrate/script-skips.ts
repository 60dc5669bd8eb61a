// JavaScript runners learn of a test by running its file, so the skips in one that hangs or does not load are read from
// its source, and only where nothing but suites and loops encloses them: no condition that the product could steer.
import type { CallExpression, Function as FunctionNode, Node } from "@babel/types";
import { type Facts, holds } from "../inventory/conditions.ts";
import { asWritten, exceptMatcher, idOf, NAME_SEPARATOR } from "../inventory/ids.ts";
import { childrenOf, parseJavaScript, textOf } from "../syntax/javascript.ts";

const DECLARES = /^(x?)(it|test|specify|describe|suite|context)((?:\.\w+)*)$/;
const TAKES_TWO_CALLS = /\.(each|for|skipIf|runIf)$/;
/** Nodes that hold no condition, but for a loop's. */
const UNCONDITIONAL = /^(Program|(Block|Expression|Return|For\w*)Statement|(Await|Call)Expression|VariableDecl\w+)$/;
/** Names are compared as they will be in the test inventory, where a file ties a pattern to the start of an id. */
const ANY_FILE = "any.test.js";

/** A test or a suite. `names` start with those of the suites around it. */
type Declared = { names: string[]; skips: boolean };
type Script = { source: string; facts: Facts };
/** As in `it.only` or `describe.each(rows)`. */
type Callee = { isSuite: boolean; isTable: boolean; skips: boolean };

const isFunction = (node: Node): node is FunctionNode => /^(Arrow)?FunctionExpression$/.test(node.type);
const decided = (node: Node, { source, facts }: Script): boolean | undefined => holds(textOf(node, source), facts);

function calleeOf(node: Node, script: Script): Callee | undefined {
  if (node.type === "ConditionalExpression") {
    const either = calleeOf(node.consequent, script) ?? calleeOf(node.alternate, script);
    return either && { ...either, skips: false };
  }
  const [head = node, given] = /^(Call|TaggedTemplate)Expression$/.test(node.type) ? childrenOf(node) : [];
  const [found, crossed, kind = "", marks = ""] = DECLARES.exec(textOf(head, script.source).replace(/\s/g, "")) ?? [];
  if (!found || TAKES_TWO_CALLS.test(marks) === (head === node)) return undefined;
  const isRuledOut = marks.endsWith("If") && given && decided(given, script) === marks.endsWith("skipIf");
  const skips = Boolean(crossed || isRuledOut) || /\.(skip|todo)\b/.test(marks);
  return { isSuite: /^(describe|suite|context)$/.test(kind), isTable: /\.(each|for)$/.test(marks), skips };
}

/** With `*` for what is computed. */
function nameOf(node: Node | undefined): string {
  if (node?.type === "StringLiteral") return node.value;
  if (node?.type === "TemplateLiteral") return node.quasis.map(({ value }) => value.cooked).join("*");
  return node?.type === "BinaryExpression" && node.operator === "+" ? `${nameOf(node.left)}*` : "*";
}

/** As `{ skip: condition && "reason" }` does. */
function optionsSkip(options: Node, { source, facts }: Script): boolean {
  const REASON = /\s*(&&\s*(["']).*\2|\?\s*(["']).*\3\s*:\s*(false|undefined))$/;
  return (options.type === "ObjectExpression" ? options.properties : []).some(
    (each) =>
      each.type === "ObjectProperty" &&
      /^["']?(skip|todo)\b/.test(textOf(each, source)) &&
      holds(textOf(each.value, source).replace(REASON, ""), facts),
  );
}

/** The call that `node` is sure to start with. */
function firstCall(node: Node | undefined, script: Script): CallExpression | undefined {
  if (!node || node.type === "CallExpression") return node;
  if (node.type === "IfStatement") return decided(node.test, script) ? firstCall(node.consequent, script) : undefined;
  return /^(Block|Expression|Return)Statement$/.test(node.type) ? firstCall(childrenOf(node)[0], script) : undefined;
}

/** Whether a test's function is sure to skip before it does anything else. */
function opensWithSkip({ type, params, body }: FunctionNode, isTable: boolean, script: Script): boolean {
  const call = firstCall(body, script);
  const owner = call && /^(\w+)\.(skip|todo)$/.exec(textOf(call.callee, script.source))?.[1];
  if (!call || owner === "this") return owner === "this" && type === "FunctionExpression";
  // The product may have a `skip` of its own, and so may a table's row.
  if (isTable || params[0]?.type !== "Identifier" || owner !== params[0].name) return false;
  // Vitest's takes a condition where node:test's takes a reason.
  const [given] = call.arguments;
  if (!given || /["']node:test["']/.test(script.source)) return true;
  return /^(String|Template)Literal$/.test(given.type) || decided(given, script) === true;
}

/** The tests and suites under `node`. It is not `certain` if something around it may keep it from running. */
function* testsIn(node: Node, outer: string[], certain: boolean, script: Script): Generator<Declared> {
  const call = node.type === "CallExpression" ? node : undefined;
  const callee = call && calleeOf(call.callee, script);
  let names = outer;
  if (callee) {
    const [{ isSuite, isTable }, [title, ...rest]] = [callee, call.arguments];
    const asksToSkip = (each: Node): boolean =>
      isFunction(each) ? !isSuite && opensWithSkip(each, isTable, script) : optionsSkip(each, script);
    const skips = certain && (callee.skips || (!isSuite && rest.length === 0) || rest.some(asksToSkip));
    names = [...outer, isTable ? nameOf(title).replace(/%[a-z#$]|\$[\w.]+/g, "*") : nameOf(title)];
    yield { names, skips };
    if (skips) return;
  }
  const callsBack = callee ? callee.isSuite : call && /\.(forEach|map)$/.test(textOf(call.callee, script.source));
  for (const child of childrenOf(node)) {
    const inner = callsBack && isFunction(child) ? child.body : child;
    yield* testsIn(inner, names, certain && UNCONDITIONAL.test(node.type), script);
  }
}

/** The names of the tests and suites that `source` is sure to skip, with `*` for any text. None if it does not parse. */
export async function scriptSkips(source: string, facts: Facts): Promise<string[][]> {
  const program = await parseJavaScript(source);
  const found = program ? [...testsIn(program, [], true, { source, facts })] : [];
  // A name that a live test could have could be that test's skip.
  const live = found.filter(({ skips }) => !skips).map(({ names }) => idOf(ANY_FILE, names));
  const depthOf = (id: string): number => id.split(NAME_SEPARATOR).length;
  const isOwn = (id: string): boolean => {
    const excuses = exceptMatcher([id]);
    return !live.some(
      (other) =>
        excuses(other) ||
        excuses(asWritten(other)) ||
        (id.includes("*") && depthOf(other) === depthOf(id) && exceptMatcher([other])(id)),
    );
  };
  return found
    .filter(({ names, skips }) => skips && /[^*\s]/.test(names.at(-1) ?? "") && isOwn(idOf(ANY_FILE, names)))
    .map(({ names }) => names);
}
