import type { JSX } from "preact";
import { type Page, type Shape, useLive } from "../api.ts";
import { cut, words } from "../format.ts";
import { queried } from "../navigation.ts";
import { Await, Pager } from "./basics.tsx";

const SIZE = 100;
const SHORT = 400;

function Step({ step: { number, role, type, tool, text, failed } }: { step: Shape<"Step"> }): JSX.Element {
  const isLong = text.length > SHORT || text.split("\n").length > 8;
  return (
    <li class={`step ${type} ${role} ${failed ? "failed" : ""}`}>
      <div class="who">
        <span class="quiet">{number}</span> <strong>{role}</strong>{" "}
        {tool ? <code>{tool}</code> : words(type.replace("tool_", ""))}
        {failed && ", failed"}
      </div>
      {isLong ? (
        <details>
          <summary>{cut(text.slice(0, 1000).replace(/\s+/g, " "), 160)}</summary>
          <pre>{text}</pre>
        </details>
      ) : (
        <pre>{text}</pre>
      )}
    </li>
  );
}

/** `name` is the part of the query that holds this list's offset. */
export function Steps({
  trial,
  name = "offset",
  isFinal = true,
}: {
  trial: string;
  name?: string;
  isFinal?: boolean;
}): JSX.Element {
  const role = queried("role");
  const query = new URLSearchParams({ limit: `${SIZE}`, offset: queried(name) ?? "0", ...(role && { role }) });
  return (
    <Await on={useLive<Page<Shape<"Step">>>(`/trials/${trial}/steps?${query}`, isFinal)}>
      {(page) => (
        <>
          <ol class="steps">
            {page.items.map((step) => (
              <Step key={step.number} step={step} />
            ))}
          </ol>
          <Pager page={page} size={SIZE} name={name} />
        </>
      )}
    </Await>
  );
}
