"""The record that the person has closed a task with `daymem close`."""

from typing import TypedDict


class Closing(TypedDict):
    until: float  # the task's last activity then, in Unix seconds; later work opens it again. 0 after `--undo`
    at: float  # when the person closed it, or undid that
