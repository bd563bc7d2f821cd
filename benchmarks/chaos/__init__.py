"""Many messages through dying replicas, a restarting Redis and failing services."""
