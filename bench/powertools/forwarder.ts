// A forwarder on Powertools' FIFO batch processor. Like calhook's, it signs each
// request, goes on past a failed event, and has that tried again in 5 s. It does
// less besides: it saves no status, and fetches no large body.
import { createHmac } from "node:crypto";
import { processPartialResponse, SqsFifoPartialProcessorAsync } from "@aws-lambda-powertools/batch";
import { Logger } from "@aws-lambda-powertools/logger";
import { getSecret } from "@aws-lambda-powertools/parameters/secrets";
import { ChangeMessageVisibilityCommand, SQSClient } from "@aws-sdk/client-sqs";
import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from "aws-lambda";
import { serve } from "./runtime";

type Destination = { url: string; secret: string };

const { QUEUE_URL = "", DESTINATION_ID = "" } = process.env;
const logger = new Logger();
const sqs = new SQSClient();
const processor = new SqsFifoPartialProcessorAsync();

async function post(record: SQSRecord): Promise<void> {
  const destination = await getSecret<Destination>(DESTINATION_ID, { maxAge: 60, transform: "json" });
  if (!destination) {
    throw new Error("no URL is set");
  }
  const seconds = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(destination.secret.replace("whsec_", ""), "base64");
  const mac = createHmac("sha256", key).update(`${record.messageId}.${seconds}.`).update(record.body).digest("base64");
  const response = await fetch(destination.url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "webhook-id": record.messageId,
      "webhook-timestamp": seconds,
      "webhook-signature": `v1,${mac}`,
    },
    body: record.body,
    redirect: "manual",
    signal: AbortSignal.timeout(30_000),
  });
  await response.arrayBuffer(); // so that the connection is used again
  logger.info("forward", { status: response.status });
  if (!response.ok) {
    throw new Error(`the app answered ${response.status}`);
  }
}

async function forward(record: SQSRecord): Promise<void> {
  try {
    await post(record);
  } catch (error) {
    await sqs.send(new ChangeMessageVisibilityCommand({ QueueUrl: QUEUE_URL, ReceiptHandle: record.receiptHandle, VisibilityTimeout: 5 }));
    throw error;
  }
}

function handler(event: SQSEvent, context: Context): Promise<SQSBatchResponse> {
  return processPartialResponse(event, forward, processor, { context, skipGroupOnError: true, throwOnFullBatchFailure: false });
}

void serve(handler);
