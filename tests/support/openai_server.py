"""A loopback stand-in for OpenAI's Responses API, scripted like those of model_servers.py."""

import json

from tests.support.model_servers import Fail, Raw, UseTool, _ModelServer


class OpenAIServer(_ModelServer):
    @property
    def settings(self):
        return {"OPENAI_API_KEY": "sk-test-key", "OPENAI_BASE_URL": f"{self.url}/v1"}

    def refusal(self, request):
        return None if request.path == "/v1/responses" else Fail(404, "Not found.")

    def error_body(self, turn):
        return {"error": {"type": "invalid_request_error", "message": turn.message}}

    def reply(self, request, turn):
        number = len(self.requests)
        if isinstance(turn, UseTool):
            call = {"call_id": f"call_{number}", "name": turn.name}
            item = {"type": "function_call", **call, "arguments": json.dumps(turn.input)}
        else:
            text = {"type": "output_text", "text": turn.content, "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [text]}
        response = {
            "id": f"resp_{number}",
            "object": "response",
            "created_at": 1_800_000_000,
            "model": request.body["model"],
            "status": "completed",
            "output": [{"id": f"item_{number}", "status": "completed", **item}],
        }
        return Raw(json.dumps(response))
