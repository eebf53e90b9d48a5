name: soulgit
version: "1"
description: Asks soulgit before a guarded file is written, answers /soul, and carries soulgit's messages to the owner.
provides_hooks: [pre_tool_call, pre_llm_call, pre_gateway_dispatch]
