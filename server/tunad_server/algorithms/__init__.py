"""Samplers and pruners, built from their protobuf messages."""
