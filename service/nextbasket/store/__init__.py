"""Histories, profiles, store-wide counts and the catalogue, in one Redis or in a Redis Cluster."""
