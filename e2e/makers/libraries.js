// Signs and verifies with the vendors' own Node.js libraries. It speaks as libraries.py does.

import { createInterface } from "node:readline";

import * as octokit from "@octokit/webhooks-methods";
import { Webhook, WebhookVerificationError } from "standardwebhooks";

/**
 * @typedef {Record<string, string>} Headers
 * @typedef {{library: string, action: "sign" | "verify", secret: string, id: string, body: string,
 *   headers: Headers, at: number}} Call
 * @typedef {{sign(call: Call): Promise<Headers>, verify(call: Call): Promise<boolean>}} Library
 */

/** @type {Record<string, Library>} */
const libraries = {
  octokit: {
    async sign({ secret, id, body }) {
      const signature = await octokit.sign(secret, body);
      return { "x-hub-signature-256": signature, "x-github-delivery": id, "x-github-event": "push" };
    },
    verify: ({ secret, body, headers }) => octokit.verify(secret, body, headers["x-hub-signature-256"]),
  },
  standardwebhooks: {
    async sign({ secret, id, body, at }) {
      const signature = new Webhook(secret).sign(id, new Date(at * 1000), body);
      return { "webhook-id": id, "webhook-timestamp": String(at), "webhook-signature": signature };
    },
    async verify({ secret, body, headers }) {
      try {
        new Webhook(secret).verify(body, headers);
        return true;
      } catch (error) {
        if (error instanceof WebhookVerificationError) return false;
        throw error;
      }
    },
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Call} */
  const call = JSON.parse(line);
  const answer = await libraries[call.library][call.action](call);
  console.log(JSON.stringify(answer));
}
