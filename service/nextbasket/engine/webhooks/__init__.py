"""What a webhook delivery does. Every step can be repeated, and steps of two deliveries may come in any order.

Words, in this package:
- A customer is the platform's record, known by its alias. A user is ours, usually known by an email address.
- A person is the digest of a user's id. A customer who has changed their email has been several persons.
- A link is what we store about one of the platform's orders, customers or products (`store/link_types.py`).
"""
