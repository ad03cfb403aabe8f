"""Requests about customers as a whole."""

from pydantic import (
    BaseModel,
    Field,
)

from nextbasket.api.inputs.fields import (
    Body,
    BodyUserId,
    Count,
    example,
)


class Merge(Body):
    model_config = example({"from_user_id": "guest-81"})

    from_user_id: BodyUserId = Field(description="The guest, whose baskets and muted items move to this user.")


class UserSample(BaseModel):
    limit: Count = Field(10, description="The most users to return.")
