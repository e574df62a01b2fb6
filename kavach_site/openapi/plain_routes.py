"""Public routes under /v1/ that Django serves without Ninja."""

from typing import Any

from kavach_site.openapi.examples import ERRORS
from kavach_site.openapi.samples import error

_CHECKPOINT = "kavach/5f0c9a1e7b3d2c48\n42\nq3Jm...=\n\n\u2014 kavach/5f0c9a1e7b3d2c48 8Hw1...=\n"
_PROOF = {
    "type": "object",
    "required": ["checkpoint", "proof"],
    "properties": {
        "checkpoint": {"type": "string"},
        "proof": {"type": "array", "items": {"type": "string", "pattern": "^[0-9a-f]{64}$"}},
    },
}


def _reply(
    description: str, example: object, schema: object, kind: str = "application/json"
) -> dict[str, object]:
    return {"description": description, "content": {kind: {"schema": schema, "example": example}}}


def _refusal(description: str, example: object) -> dict[str, object]:
    return _reply(description, example, {"$ref": "#/components/schemas/ErrorView"})


PLAIN_ROUTES: dict[str, Any] = {
    "/v1/audit/checkpoint": {
        "get": {
            "operationId": "get_checkpoint",
            "summary": "Get Checkpoint",
            "tags": ["Audit"],
            "responses": {
                200: _reply(
                    "The log's size and root, as a signed note. Keep it somewhere else.",
                    _CHECKPOINT,
                    {"type": "string"},
                    "text/plain",
                ),
                503: _refusal(*ERRORS[503]),
            },
        }
    },
    "/v1/audit/consistency": {
        "get": {
            "operationId": "get_consistency_proof",
            "summary": "Get Consistency Proof",
            "tags": ["Audit"],
            "parameters": [
                {
                    "in": "query",
                    "name": "since",
                    "required": True,
                    "description": "The size of a checkpoint that you kept: its second line.",
                    "schema": {"type": "integer", "minimum": 0, "maximum": 10**18 - 1},
                }
            ],
            "responses": {
                200: _reply(
                    "The latest checkpoint, and RFC 6962 proof that it extends yours.",
                    {"checkpoint": _CHECKPOINT, "proof": ["9f" * 32]},
                    _PROOF,
                ),
                409: _refusal(
                    "The log is smaller than your checkpoint says.",
                    error("conflict", "log_smaller", "The log has 19 leaves, not 42.", "since"),
                ),
                422: _refusal(
                    "`since` is missing or is not a size.",
                    error(
                        "invalid_request", "invalid_size", "Give the size as ?since=SIZE.", "since"
                    ),
                ),
                503: _refusal(*ERRORS[503]),
            },
        }
    },
}
