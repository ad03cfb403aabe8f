"""What a webhook delivery does. Every step can be repeated, and steps of two deliveries may come in any order."""
