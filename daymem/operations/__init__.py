"""Everything that writes. The command line, the tools, the panel and the hosts change nothing except through here."""
