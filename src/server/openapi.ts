import * as z from "zod";
import { packageVersion } from "../base/paths.ts";
import type { Route } from "./route.ts";

export const API_ROOT = "/api/v1";

type Schema = { properties?: Record<string, unknown>; required?: string[] };

function schemaOf(type: z.ZodType, io: "input" | "output"): Schema {
  const { $schema, ...schema } = z.toJSONSchema(type, { io });
  return schema;
}

function operationOf({ method, path, summary, input, output, forStepping }: Route): object {
  const inPath = Array.from(path.matchAll(/:(\w+)/g), ([, name]) => name as string);
  const { properties = {}, required = [] } = schemaOf(input, "input");
  const parameters = Object.entries(properties)
    .filter(([name]) => method === "get" || inPath.includes(name))
    .map(([name, schema]) => ({
      name,
      in: inPath.includes(name) ? "path" : "query",
      required: inPath.includes(name) || required.includes(name),
      schema,
    }));
  const body =
    method === "post" &&
    schemaOf(
      z.strictObject(Object.fromEntries(Object.entries(input.shape).filter(([name]) => !inPath.includes(name)))),
      "input",
    );
  const json = (schema: Schema): object => ({ "application/json": { schema } });
  return {
    summary,
    description: forStepping && "The trial's own token is enough.",
    parameters,
    ...(body && { requestBody: { content: json(body) } }),
    responses: {
      200: {
        description: "Done",
        content: typeof output === "string" ? { [output]: {} } : json(schemaOf(output, "output")),
      },
      default: { description: "The cause", content: json(schemaOf(z.object({ error: z.string() }), "output")) },
    },
  };
}

export function openApiOf(routes: Route[]): object {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [route.method]: operationOf(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "holdto", version: packageVersion() },
    servers: [{ url: API_ROOT }],
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    security: [{ token: [] }],
    paths,
  };
}
