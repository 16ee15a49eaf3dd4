"""What a result keeps of its base's chat templates, and of the template that parses replies."""

from tokspec.adapt.loading import renamed_within
from tokspec.pipeline.bundle import Bundle
from tokspec.spec.schema.chat import reply_templates
from tokspec.spec.schema.root import Spec


def with_base_templates(spec: Spec, base: Bundle) -> Spec:
    """Let named templates join the base's, as they join those of a spec that is extended."""
    if not isinstance(spec.chat_template, dict):
        return spec
    return spec.replace(chat_template=base.chat_templates | spec.chat_template)


def with_base_response_template(spec: Spec, base: Bundle) -> Spec:
    """Keep the base's response_template for as long as the same templates write the replies."""
    parser, writers = base.config.get("response_template"), reply_templates(base.chat_templates)
    if spec.response_template is not None or parser is None:
        return spec
    if spec.chat_templates and reply_templates(spec.chat_templates) != writers:
        return spec
    old, new = base.roles.get("eos_token"), spec.special_tokens.roles_over(base.roles)
    if old and "eos_token" in str(writers):  # They end a reply with whichever token has that role.
        if "eos_token" not in new:
            return spec
        parser = renamed_within(parser, {old: new["eos_token"]})
    return spec.replace(response_template=parser)
