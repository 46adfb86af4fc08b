"""Whether a command's output reads as a failure. It is a guess, for commands whose exit code is not known.

A program that fails says so last, so only the end of the output counts. A program that only shows files or logs
may show other programs' failures, so only its own complaints count.
"""

import re

from inspector.analysis.terminal import on_screen

_TAIL = 6000  # characters
_LAST_LINES = 12
_LAST_LINES_OF_VIEWER = 2
_LONGEST_LINE = 300  # characters; the rest of a line is not read
_LONGEST_COMMAND = 5000

# What a shell or a small tool says when it cannot do its job.
_COMPLAINT = re.compile(
    r"""(?:\S{0,40}/)?(?:(?:ba|z|da)?sh|\(eval\))(?::\d+)?:[ ].*
          (?:not[ ]found|no[ ]matches[ ]found|(?:syntax|parse)[ ]error|unmatched|unexpected[ ]EOF|bad[ ]substitution
            |[Nn]o[ ]such[ ]file|[Pp]ermission[ ]denied|read-only[ ]variable|unbound[ ]variable)
      | [\w/-]{1,40}:[ ].*(?:No[ ]such[ ]file[ ]or[ ]directory|Permission[ ]denied|Operation[ ]not[ ]permitted
            |Is[ ]a[ ]directory|Not[ ]a[ ]directory|command[ ]not[ ]found)(?:[ ]\(os[ ]error[ ]\d+\))?$
      | [\w-]{1,20}:[ ](?:(?:invalid|illegal|unrecognized|unknown)[ ](?:option|flag)|regex[ ]parse[ ]error)
      | (?:fatal|error):[ ]
      | (?:jq|gh):[ ](?:error|.*\(HTTP[ ][45]\d\d\))
      | (?:HTTP[ ][45]\d\d|GraphQL):[ ]
      | (?:[Uu]nknown[ ](?:flag|command|JSON[ ]field)|failed[ ]to[ ]\w+)\b
      | curl:[ ]\(\d+\)
      | .*\bis[ ]not[ ]recognized[ ]as[ ](?:an[ ]internal|(?:the|a)[ ]name[ ]of)
      # PowerShell 5 ends an error with its id, and PowerShell 7 starts one with the command's name.
      | \s+\+[ ]FullyQualifiedErrorId[ ]:
      | (?:(?:Get|Set|New|Remove|Copy|Move|Select|Invoke|Start|Stop|Test|Resolve)-(?!Cookie)[A-Z]\w+|ParserError):
      | \s+\|[ ](?:Cannot[ ](?:find|bind)|Missing|Unexpected[ ]token)[ ]
      | Check[ ]the[ ]spelling[ ]of[ ]the[ ]name
      | The[ ]system[ ]cannot[ ]find[ ]the[ ](?:path|file|drive)[ ]specified | Access[ ]is[ ]denied\.$
      | [\w-]{1,20}:[ ].*\(os[ ]error[ ]\d+\)$
      | Python[ ]was[ ]not[ ]found;""",
    re.VERBOSE,
)
# What compilers, test runners, build tools and interpreters say when they fail.
_FAILURE = re.compile(
    r"""(?:error|Error|ERROR|FATAL|panic)(?:\[\w+\])?:[ ]
      | (?:\[[\w:. -]{1,40}\]|[\w-]{1,20})[ ]ERROR\b
      | \S+:\d+(?::\d+)?:[ ](?:fatal[ ])?error\b
      | \S+(?:\(\d+,\d+\):|:\d+:\d+[ ]-)[ ]error[ ][A-Z]+\d+
      | \S+\.go:\d+:\d+:[ ]
      | (?:---[ ])?FAIL(?:ED|URE)?\b
      | test[ ]result:[ ]FAILED
      | (?:=+[ ]|\s*(?:Tests?|Test[ ](?:Suites|Files)):?[ ]+|\s*)[1-9]\d*[ ](?:failed|failing|errors?[ ]in)\b
      | (?:\#|\u2139)[ ]fail[ ][1-9]
      | not[ ]ok[ ]\d
      | Found[ ][1-9]\d*[ ]errors?\b(?!.*\b0[ ]remaining)
      | \u2716[ ]\d+[ ]problems?[ ]\([1-9]
      | (?:[\w.]+\.)?[A-Z]\w*(?:Error|Exception)(?:[ ]\[\w+\])?:[ ]
      | Node\.js[ ]v\d+\.\d+\.\d+$
      | g?make(?:\[\d+\])?:[ ]\*\*\*[ ]
      | npm[ ](?:ERR!|error)[ ] | \s*ELIFECYCLE\b
      | (?:\[\w+\][ ])?BUILD[ ]FAIL
      | thread[ ]'.*'[ ](?:\(\d+\)[ ])?panicked[ ]at
      | exit[ ]status[ ][1-9]\d*$
      | CONFLICT[ ]\( | Automatic[ ]merge[ ]failed
      | Segmentation[ ]fault | Aborted[ ]\(core[ ]dumped\)""",
    re.VERBOSE,
)
_SUCCESS = re.compile(r"test result: ok|\s*Finished .*target|=* ?\d+ passed\b(?!.*(?:failed|error))|OK\b|BUILD SUCCESS")
_FORMAT_CHECK = re.compile(r"^(?:Diff in \S+:\d+:|Would reformat: )", re.MULTILINE)

_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""", re.DOTALL)
_SEPARATOR = re.compile(r"&&|\|\||[;\n]")
_VIEWER = re.compile(
    r"""[\s({]*(?:(?:do|then|else|if)\s+)?(?:\w+=\S*\s+)*
        (?:$ | [)}] | (?:cat|sed|awk|head|tail|nl|less|rg|grep|find|ls|wc|jq|echo|printf|cd|pwd|sleep|true|for|done|fi
            |Get-(?:Content|ChildItem|Item)|Select-String|Write-(?:Output|Host)|Set-Location|dir|findstr
            |\$\w+\s*=\s*Get-Content|journalctl|(?:docker|kubectl)\s+logs
            |git\s+(?:-C\s+\S+\s+|--no-pager\s+)*(?:log|show|diff|grep|blame|status|branch|rev-parse)
            |gh\s+(?:api|\w+\s+(?:view|diff|list)))(?!\S))""",
    re.VERBOSE,
)


def looks_failed(cmd: str | None, output: str) -> bool:
    tail = "".join(run.text for run in on_screen(output[-_TAIL:]))
    lines = [line[:_LONGEST_LINE].rstrip() for line in tail.splitlines() if line.strip()]
    if cmd is not None and _only_views(cmd):
        return any(map(_COMPLAINT.match, lines[-_LAST_LINES_OF_VIEWER:]))
    for line in reversed(lines[-_LAST_LINES:]):
        if _COMPLAINT.match(line) or _FAILURE.match(line):
            return True
        if _SUCCESS.match(line):
            return False
    return "--check" in (cmd or "") and bool(_FORMAT_CHECK.search(tail))


def _only_views(cmd: str) -> bool:
    """Whether each pipeline begins with a program that only shows things."""
    pipelines = _SEPARATOR.split(_QUOTED.sub("_", cmd[:_LONGEST_COMMAND]))
    return all(map(_VIEWER.match, pipelines))
