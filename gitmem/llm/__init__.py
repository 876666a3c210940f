"""The optional model, which refines what the default distiller found. docs/model.md is its manual.

queue -> runner -> prompt -> endpoint or agent_cli (agents/) -> answer -> grounding -> refining -> one commit
"""
