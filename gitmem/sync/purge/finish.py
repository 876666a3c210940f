"""Moved to gitmem.app.purge_cleanup."""

from gitmem.app.purge_cleanup import finish_purges

finish = finish_purges
