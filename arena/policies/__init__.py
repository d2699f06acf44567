"""Policies: whatever chooses actions, behind one interface, `arena.policies.base.Policy`."""
