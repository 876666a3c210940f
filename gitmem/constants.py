"""The values that the hooks share with `model` and `store`, which are too slow for a hook to import."""

# Below this a memory can be listed and searched, but is not in the rules file.
RULES_CONFIDENCE = 0.7
TEAM = "team"  # in place of a branch, for a checkout's team memory, which the store never holds
TEAM_ID = "t"  # begins a team memory's id. It is no hexadecimal digit, so none can pose as the user's.
