"""Signs and verifies with the vendors' own Python libraries.

Each line of input is a Call as JSON. Each line of output answers one, with headers to send or with a verdict.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import standardwebhooks
import stripe
import svix.webhooks
from shopify_app import ShopifyApp
from slack_sdk.signature import SignatureVerifier

Headers = dict[str, str]
Webhook = type[standardwebhooks.Webhook] | type[svix.webhooks.Webhook]


@dataclass
class Call:
    library: str
    action: str
    secret: str
    id: str
    body: str
    headers: Headers
    at: int


def sign_stripe(call: Call) -> Headers:
    return {"stripe-signature": stripe.WebhookSignature.generate_signature_header(call.body, call.secret, call.at)}


def verify_stripe(call: Call) -> bool:
    try:
        stripe.Webhook.construct_event(call.body.encode(), call.headers["stripe-signature"], call.secret)
    except stripe.SignatureVerificationError:
        return False
    return True


def sign_standard(webhook: Webhook, prefix: str, call: Call) -> Headers:
    signature = webhook(call.secret).sign(call.id, datetime.fromtimestamp(call.at, UTC), call.body)
    return {f"{prefix}-id": call.id, f"{prefix}-timestamp": str(call.at), f"{prefix}-signature": signature}


def verify_standard(webhook: Webhook, call: Call) -> bool:
    try:
        webhook(call.secret).verify(call.body.encode(), call.headers)
    except standardwebhooks.WebhookVerificationError:
        return False
    return True


def verify_shopify(call: Call) -> bool:
    app = ShopifyApp("calhook", call.secret)
    result = app.verify_webhook_req({"method": "POST", "url": "/shopify", "headers": call.headers, "body": call.body})
    return bool(result.ok)


def sign_slack(call: Call) -> Headers:
    signature = SignatureVerifier(call.secret).generate_signature(timestamp=str(call.at), body=call.body)
    return {"x-slack-request-timestamp": str(call.at), "x-slack-signature": str(signature)}


def verify_slack(call: Call) -> bool:
    return bool(SignatureVerifier(call.secret).is_valid_request(call.body.encode(), call.headers))


ACTIONS: dict[tuple[str, str], Callable[[Call], Headers | bool]] = {
    ("stripe", "sign"): sign_stripe,
    ("stripe", "verify"): verify_stripe,
    ("standardwebhooks", "sign"): partial(sign_standard, standardwebhooks.Webhook, "webhook"),
    ("standardwebhooks", "verify"): partial(verify_standard, standardwebhooks.Webhook),
    ("svix", "sign"): partial(sign_standard, svix.webhooks.Webhook, "svix"),
    ("svix", "verify"): partial(verify_standard, svix.webhooks.Webhook),
    ("shopifyapp", "verify"): verify_shopify,
    ("slack-sdk", "sign"): sign_slack,
    ("slack-sdk", "verify"): verify_slack,
}


def main() -> None:
    for line in sys.stdin.buffer:
        call = Call(**json.loads(line))
        answer = ACTIONS[call.library, call.action](call)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
