"""What a request may hold, by subject. Both the checks and the OpenAPI document are made from these types."""
