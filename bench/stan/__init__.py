"""Audits of real CmdStan runs against their own Stan programs."""
