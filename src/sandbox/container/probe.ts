import { userEnv } from "../../base/context.ts";
import { Fault } from "../../base/errors.ts";
import { type ContainerChoice, containerSandbox } from "./container.ts";
import { findEngine } from "./engine.ts";
import { fetchImage } from "./images.ts";

/** Found by trying: an engine that answers may still be unable to start a container, or to limit one. */
export async function probeContainers(scratch: string): Promise<ContainerChoice | { problem: string }> {
  const engine = await findEngine();
  if ("problem" in engine) return engine;
  const name = userEnv().HOLDTO_CONTAINER_IMAGE;
  try {
    const choice = { engine, image: name ? await fetchImage(engine, name) : undefined };
    // Elsewhere, only a task's own image could be tried.
    if (!choice.image && process.platform !== "linux") return choice;
    await using instance = await containerSandbox(choice, scratch).open({
      view: "system",
      network: "none",
      mounts: [],
    });
    await instance.exec({ argv: ["/bin/sh", "-c", ":"], cwd: "/", env: {}, timeoutSeconds: 60 });
    return choice;
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return { problem: `${engine.kind} cannot run ${name ? `the image ${name}` : "a container"} (${error.message})` };
  }
}
