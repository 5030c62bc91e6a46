// The least that speaks the Runtime API. Lambda's own Node.js runtime loads
// more than this, so the peer's cold start is if anything flattered.
import { Agent, type IncomingMessage, request } from "node:http";
import type { Context } from "aws-lambda";

const agent = new Agent({ keepAlive: true });

function call(path: string, body?: string): Promise<[IncomingMessage, string]> {
  return new Promise((resolve, reject) => {
    const url = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation/${path}`;
    request(url, { agent, method: body ? "POST" : "GET" }, (response) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk: Buffer) => chunks.push(chunk));
      response.on("end", () => resolve([response, Buffer.concat(chunks).toString()]));
    })
      .on("error", reject)
      .end(body);
  });
}

export async function serve<Event>(handler: (event: Event, context: Context) => Promise<unknown>): Promise<never> {
  for (;;) {
    const [{ headers }, event] = await call("next");
    const deadline = Number(headers["lambda-runtime-deadline-ms"]);
    const context = { getRemainingTimeInMillis: () => deadline - Date.now() } as Context;
    const id = headers["lambda-runtime-aws-request-id"];
    await handler(JSON.parse(event), context).then(
      (result) => call(`${id}/response`, JSON.stringify(result)),
      (error: unknown) => call(`${id}/error`, JSON.stringify({ errorMessage: String(error) })),
    );
  }
}
