"""Runs MiniStack, patched where it differs from AWS in a way that the deploy tests would meet.

docs/testing.md lists the patches. Each replaces a private name, so requirements.txt pins the version.
"""

import http.client
import json
import re
import threading
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from ministack import app
from ministack.core import iam_actions
from ministack.services import apigateway, secretsmanager
from ministack.services.cloudformation import provisioners

HOST = "127.0.0.1"
PORT = 4566
SIDE_PORT = 4567

Properties = dict[str, Any]
Resource = tuple[str, Properties]  # the physical id, and the attributes for Fn::GetAtt


def import_routes() -> None:
    """MiniStack ignores the OpenAPI body in which SAM puts an HttpApi's routes."""
    handlers = provisioners._RESOURCE_HANDLERS["AWS::ApiGatewayV2::Api"]
    create, update = handlers["create"], handlers["update"]

    def add_route(api: str, key: str, target: Properties) -> None:
        settings = {
            "integrationType": target["type"].upper(),
            "integrationUri": target["uri"],
            "payloadFormatVersion": target["payloadFormatVersion"],
        }
        _, _, answer = apigateway._create_integration(api, settings)
        integration = json.loads(answer)["integrationId"]
        apigateway._create_route(api, {"routeKey": key, "target": f"integrations/{integration}"})

    def with_routes(resource: Resource, properties: Properties) -> Resource:
        api, _ = resource
        apigateway._routes[api] = {}
        apigateway._integrations[api] = {}
        for path, methods in properties["Body"]["paths"].items():
            for method, operation in methods.items():
                add_route(api, f"{method.upper()} {path}", operation["x-amazon-apigateway-integration"])
        return resource

    handlers["create"] = lambda name, new, stack: with_routes(create(name, new, stack), new)
    handlers["update"] = lambda api, old, new, *rest: with_routes(update(api, old, new, *rest), new)


def follow_aws_on_secrets() -> None:
    """On AWS a secret's Ref is its ARN, and a secret that is declared with no value has no version."""
    handlers = provisioners._RESOURCE_HANDLERS["AWS::SecretsManager::Secret"]
    create, update, delete = handlers["create"], handlers["update"], handlers["delete"]

    def name_of(arn: str) -> str:
        name, _ = secretsmanager._resolve(arn)
        return name or arn

    def by_arn(resource: Resource) -> Resource:
        _, attributes = resource
        return attributes["Arn"], attributes

    def create_as_declared(logical_id: str, properties: Properties, stack: str) -> Resource:
        name, attributes = create(logical_id, properties, stack)
        if "SecretString" not in properties and "GenerateSecretString" not in properties:
            secretsmanager._secrets[name]["Versions"].clear()
        return by_arn((name, attributes))

    handlers["create"] = create_as_declared
    handlers["update"] = lambda arn, *rest: by_arn(update(name_of(arn), *rest))
    handlers["delete"] = lambda arn, properties: delete(name_of(arn), properties)


def keep_unlabelled_versions() -> None:
    """MiniStack deletes a version when a put takes its last stage. AWS keeps about 100, and one can be staged again."""
    promote = secretsmanager._apply_current_promotion

    def promote_and_keep(secret: Properties, version_id: str) -> None:
        versions = dict(secret["Versions"])
        promote(secret, version_id)
        secret["Versions"] = versions

    secretsmanager._apply_current_promotion = promote_and_keep


def never_repeat_names() -> None:
    """MiniStack's generated names repeat, so a new stack of the same name would wipe what the last one retained."""

    def seeded(create: Callable[..., Resource]) -> Callable[..., Resource]:
        def create_with_seed(*arguments: object) -> Resource:
            # MiniStack keeps the seed with the resource, so an update finds the same name.
            provisioners._NAME_SEED.set(uuid.uuid4().hex)
            return create(*arguments)

        return create_with_seed

    for kind in ("AWS::DynamoDB::Table", "AWS::SQS::Queue", "AWS::SecretsManager::Secret"):
        handlers = provisioners._RESOURCE_HANDLERS[kind]
        handlers["create"] = seeded(handlers["create"])


def set_leading_keys() -> None:
    """MiniStack never sets dynamodb:LeadingKeys, so a role's ForAllValues condition would always pass."""
    context = iam_actions.dynamodb_service_context

    def with_leading_keys(body: bytes) -> Properties:
        keys: Properties = context(body)
        request = json.loads(body or b"{}")
        items = [request.get("Item") or request.get("Key") or {}]
        for batch in request.get("RequestItems", {}).values():
            items += batch["Keys"]
        leading = [item["pk"]["S"] for item in items if "pk" in item]
        if leading:
            keys["dynamodb:LeadingKeys"] = leading
        return keys

    iam_actions.dynamodb_service_context = with_leading_keys


def authorize_batches_as_single_calls() -> None:
    """MiniStack asks for actions such as sqs:SendMessageBatch, which IAM does not have."""
    extract = iam_actions.extract_iam_action

    def without_batch(service: str, *request: object) -> str | None:
        action: str | None = extract(service, *request)
        if service == "sqs" and action:
            return action.removesuffix("Batch")
        return action

    iam_actions.extract_iam_action = without_batch


def accept_metric_math() -> None:
    """MiniStack refuses an alarm on an expression, as the released template has. It gets a made-up metric."""
    record = provisioners._cw_metric_alarm_record

    def without_math(name: str, properties: Properties) -> object:
        if "Metrics" in properties:
            properties = properties | {"Metrics": None, "Namespace": "unused", "MetricName": "unused"}
        return record(name, properties)

    provisioners._cw_metric_alarm_record = without_math


class SideDoor(BaseHTTPRequestHandler):
    """What the tests need and AWS has no call for."""

    def do_POST(self) -> None:
        """Passes a call on to CloudFormation, and points the API's URLs in the answer at the emulator."""
        upstream = http.client.HTTPConnection(HOST, PORT)
        headers = dict(self.headers) | {"Accept-Encoding": "identity"}
        upstream.request("POST", self.path, self.body(), headers)
        answer = upstream.getresponse()
        text = re.sub(
            r"https://(\w+)\.execute-api\.[\w-]+\.amazonaws\.com",
            rf"http://{HOST}:{PORT}/_aws/execute-api/\1/$default",
            answer.read().decode(),
        )
        upstream.close()
        self.reply(answer.status, text.encode())

    def do_PATCH(self) -> None:
        """Makes every version of a secret older, since a test cannot wait for minutes to pass."""
        request = json.loads(self.body())
        _, secret = secretsmanager._resolve(request["secret"])
        for version in secret["Versions"].values():
            version["CreatedDate"] -= request["seconds"]
        self.reply(200, b"")

    def body(self) -> bytes:
        return self.rfile.read(int(self.headers["Content-Length"]))

    def reply(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    import_routes()
    follow_aws_on_secrets()
    keep_unlabelled_versions()
    never_repeat_names()
    set_leading_keys()
    authorize_batches_as_single_calls()
    accept_metric_math()

    side_door = ThreadingHTTPServer((HOST, SIDE_PORT), SideDoor)
    threading.Thread(target=side_door.serve_forever, daemon=True).start()
    app.main()


if __name__ == "__main__":
    main()
