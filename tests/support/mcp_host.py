"""An MCP host that speaks plain JSON-RPC, and checks each reply against its tool's schema."""

import json
from functools import cached_property

from jsonschema import Draft202012Validator


class Host:
    def __init__(self, client, buyer):
        self.client, self.buyer = client, buyer

    def post(self, method, params=None, **headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        headers = {"Accept": "application/json, text/event-stream", **self.buyer.headers, **headers}
        return self.client.post("/mcp", body, content_type="application/json", headers=headers)

    def call(self, name, fails=False, **arguments):
        result = self.post("tools/call", {"name": name, "arguments": arguments}).json()["result"]
        assert result["isError"] == fails, result
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        Draft202012Validator(self.output_schemas[name]).validate(result["structuredContent"])
        return result["structuredContent"]

    @cached_property
    def output_schemas(self):
        """Closed, so that a field which the schema does not tell of fails the test."""
        tools = self.post("tools/list").json()["result"]["tools"]
        text = json.dumps({tool["name"]: tool["outputSchema"] for tool in tools})
        return json.loads(
            text.replace('"properties":', '"additionalProperties": false, "properties":')
        )

    def search(self, **arguments):
        return self.call("search_products", errand_id=self.buyer.errand().id, **arguments)

    def offer(self, item, fails=False):
        errand = self.buyer.errand()
        self.buyer.search(errand)
        lines = [{"product_id": item.id, "quantity": 1}]
        return self.call(
            "make_offer", fails, errand_id=errand.id, seller_id=item.seller_id, lines=lines
        )
