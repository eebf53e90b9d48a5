"""A model that plays scripts, over the OpenAI and the Anthropic protocol."""

import json
import threading
import uuid


class Call:
    """A step in which the model calls a tool."""

    def __init__(self, tool, /, **arguments):
        self.tool = tool
        self.arguments = arguments


class Script:
    """Played once the newest message to the model holds `cue`.

    A step is a `Call`, or a function. A function runs while the agent waits for the model, so after the calls before
    it have taken effect and before the turn ends. The model's last words are `reply`.
    """

    def __init__(self, cue, steps, reply=None):
        self.cue = cue
        self.steps = list(steps)
        self.token = uuid.uuid4().hex[:8]
        self.reply = reply or f"Done {self.token}"
        self.requests = []
        self.errors = []
        self.finished = threading.Event()

    def next_step(self, request):
        self.requests.append(request)
        while self.steps:
            step = self.steps.pop(0)
            if isinstance(step, Call):
                return step
            try:
                step()
            except Exception as error:  # Raised again in the test's own thread.
                self.errors.append(error)
        self.finished.set()
        return self.reply

    @property
    def results(self):
        """What the tools answered, as the model saw it (OpenAI protocol)."""
        answers = [[each for each in request["messages"] if each["role"] == "tool"] for request in self.requests[1:]]
        return [words(messages[-1]) for messages in answers if messages]


def words(message):
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in content)


class Model:
    def __init__(self):
        self.scripts = []
        self.requests = []
        self.unscripted = "OK."
        """The answer to any request that no script claims, such as one for a summary."""

    def script(self, cue, *steps, reply=None):
        self.scripts.append(Script(cue, steps, reply))
        return self.scripts[-1]

    def _step(self, request):
        self.requests.append(request)
        heard = []
        for message in reversed(request["messages"]):
            if message["role"] == "assistant" and heard:
                break
            if message["role"] == "user" and words(message).strip():
                heard.append(words(message))
        for script in reversed(self.scripts):
            if script.finished.is_set() or not request.get("tools"):
                continue
            called = script.requests and f"call{script.token}" in json.dumps(request["messages"][-6:])
            if called or any(script.cue in text for text in heard):
                return script.next_step(request), f"call{script.token}{len(script.requests)}"
        return self.unscripted, ""

    def openai(self, request):
        """The reply as a JSON object, or as a list of server-sent events."""
        step, call_id = self._step(request)
        message, reason = {"role": "assistant", "content": step}, "stop"
        if isinstance(step, Call):
            function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": call_id, "type": "function", "function": function}
            message, reason = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        reply = {"id": uuid.uuid4().hex, "object": "chat.completion", "created": 1, "model": "mock", "usage": usage}
        if not request.get("stream"):
            return reply | {"choices": [{"index": 0, "message": message, "finish_reason": reason}]}
        choice = {"index": 0, "delta": message, "finish_reason": reason}
        chunk = {"object": "chat.completion.chunk", "choices": [choice]}
        return [f"data: {json.dumps(reply | chunk)}", "data: [DONE]"]

    def anthropic(self, request):
        step, call_id = self._step(request)
        if isinstance(step, Call):
            block, reason = {"type": "tool_use", "id": call_id, "name": step.tool, "input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        else:
            block, reason = {"type": "text", "text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": step}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
        events = {
            "message_start": {"message": message | {"content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": reason}, "usage": usage},
            "message_stop": {},
        }
        return [f"event: {name}\ndata: {json.dumps({'type': name} | event)}" for name, event in events.items()]
