import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

createServer(async (request, response) => {
  const name = request.url === "/" ? "index.html" : /^\/(\w+\.js)$/.exec(request.url)?.[1];
  const body = name && (await readFile(`public/${name}`).catch(() => undefined));
  const type = name?.endsWith(".js") ? "text/javascript" : "text/html";
  response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
}).listen(process.env.PORT, "127.0.0.1");
