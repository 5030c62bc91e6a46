// A Calberry receiver as AWS recommends writing one: Powertools for the secret,
// idempotency and the log, and the SDK at its defaults.
import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { IdempotencyConfig, makeIdempotent } from "@aws-lambda-powertools/idempotency";
import { DynamoDBPersistenceLayer } from "@aws-lambda-powertools/idempotency/dynamodb";
import { Logger } from "@aws-lambda-powertools/logger";
import { getSecret } from "@aws-lambda-powertools/parameters/secrets";
import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2, Context } from "aws-lambda";
import { serve } from "./runtime";

const { TABLE_NAME = "", QUEUE_URL = "", SECRET_ID = "" } = process.env;
const logger = new Logger();
const sqs = new SQSClient();
const config = new IdempotencyConfig({ expiresAfterSeconds: 30 * 86400 });

// The first argument is the idempotency key.
const enqueue = makeIdempotent(
  async (id: string, body: string): Promise<string> => {
    const key = createHash("sha256").update(id).digest("hex");
    await sqs.send(new SendMessageCommand({ QueueUrl: QUEUE_URL, MessageBody: body, MessageGroupId: key, MessageDeduplicationId: key }));
    return "accepted";
  },
  { config, persistenceStore: new DynamoDBPersistenceLayer({ tableName: TABLE_NAME, keyAttr: "pk" }) },
);

function answer(statusCode: number, result: string): APIGatewayProxyStructuredResultV2 {
  logger.info(result);
  return { statusCode, body: JSON.stringify({ result }) };
}

async function handler(event: APIGatewayProxyEventV2, context: Context): Promise<APIGatewayProxyStructuredResultV2> {
  config.registerLambdaContext(context);
  const body = Buffer.from(event.body ?? "", event.isBase64Encoded ? "base64" : "utf8");
  const [, seconds, mac] = event.headers["webhook-signature"]?.match(/^t=(\d+),v1=([a-f0-9]{64})$/) ?? [];
  if (!mac || Math.abs(Date.now() / 1000 - Number(seconds)) > 300) {
    return answer(400, "bad_signature");
  }
  const secret = await getSecret<string>(SECRET_ID, { maxAge: 300 });
  if (!secret || !timingSafeEqual(Buffer.from(mac, "hex"), createHmac("sha256", secret).update(seconds + ".").update(body).digest())) {
    return answer(400, "bad_signature");
  }
  const text = body.toString();
  return answer(200, await enqueue(JSON.parse(text).event_id, text));
}

void serve(handler);
