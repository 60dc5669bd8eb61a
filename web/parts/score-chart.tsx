import type { JSX } from "preact";
import type { Shape } from "../api.ts";
import { fixed } from "../format.ts";

type Attempt = Shape<"RunDetail">["attempts"][number];

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [560, 190, 36, 16, 12, 26];
const MAX_LABELS = 12;

export function ScoreChart({ attempts }: { attempts: Attempt[] }): JSX.Element {
  const x = (at: number): number => LEFT + ((at + 0.5) / attempts.length) * (WIDTH - LEFT - RIGHT);
  const y = (score: number): number => TOP + (1 - score) * (HEIGHT - TOP - BOTTOM);
  const pointsOf = (series: "visible" | "hidden"): [x: number, y: number][] =>
    attempts.flatMap((attempt, at) => (attempt[series] === null ? [] : [[x(at), y(attempt[series])]]));
  const [visible, hidden] = [pointsOf("visible"), pointsOf("hidden")];
  const told = attempts
    .slice(-20)
    .map((each) => `attempt ${each.number}: visible ${fixed(each.visible)}, hidden ${fixed(each.hidden)}`);
  return (
    <figure class="card chart">
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={`Score by attempt. ${told.join("; ")}`}>
        {[0, 0.5, 1].map((score) => (
          <g key={score}>
            <line class="rule" x1={LEFT} x2={WIDTH - RIGHT} y1={y(score)} y2={y(score)} />
            <text x={LEFT - 8} y={y(score) + 4} text-anchor="end">
              {score}
            </text>
          </g>
        ))}
        {attempts.map(
          ({ number }, at) =>
            at % Math.ceil(attempts.length / MAX_LABELS) === 0 && (
              <text key={number} x={x(at)} y={HEIGHT - 6} text-anchor="middle">
                {number}
              </text>
            ),
        )}
        <polyline class="visible" points={visible.join(" ")} />
        <polyline class="hidden" points={hidden.join(" ")} />
        {hidden.map(([cx, cy]) => (
          <rect key={cx} class="hidden" x={cx - 6} y={cy - 6} width="12" height="12" />
        ))}
        {visible.map(([cx, cy]) => (
          <circle key={cx} class="visible" cx={cx} cy={cy} r="4" />
        ))}
      </svg>
      <figcaption>
        Score by attempt: <span class="visible">● visible checks</span>
        {hidden.length > 0 && <span class="hidden">□ hidden checks, when they ran</span>}
      </figcaption>
    </figure>
  );
}
