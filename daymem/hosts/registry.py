"""Every host that `daymem install` connects, by its name, which is also the name of its source."""

from daymem.hosts.agents import ClaudeCode, Codex, Gemini, Kimi, OpenCode, Pi, Qwen
from daymem.hosts.dsh_install import Dsh
from daymem.hosts.host import Host

HOSTS: dict[str, Host] = {
    host.name: host for host in (Dsh(), ClaudeCode(), Codex(), OpenCode(), Qwen(), Gemini(), Kimi(), Pi())
}
