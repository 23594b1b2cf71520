"""Why a file or a line is as it is: from git to the commit, its task, and the talk behind it.

`target` finds the file, `commits` asks git, `evidence` finds the edits that each commit holds, and `passages` the words
around those. `changes` joins them, and `listing` puts them into lines.
"""
