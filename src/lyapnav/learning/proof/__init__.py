"""Proving that the ROAs in use are invariant under the policy."""
