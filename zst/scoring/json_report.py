"""The report as JSON."""

import json
from collections.abc import Collection

from zst.languages import Direction
from zst.scoring.report import Report


def as_json_text(
    report: Report,
    supervised: Collection[Direction] | None,
    bridged: Collection[Direction],
    signature: dict[str, str],
) -> str:
    lines = [
        {
            name: round(value, 2) if isinstance(value, float) else value
            for name, value in line._asdict().items()
        }
        | {"bridged": line[:2] in bridged}
        for line in report.lines(supervised)
    ]
    mixed = [
        {
            "file": row.file,
            "line": row.line,
            "src_lang": direction.src,
            "tgt_lang": direction.tgt,
            "spans": [
                {"start": start, "end": end, "lang": language, "text": row.text[start:end]}
                for start, end, language in row.stretches
            ],
        }
        for direction in sorted(report.tallies)
        for row in report.tallies[direction].mixed
    ]
    return (
        json.dumps({"signature": signature, "report": lines, "mixed": mixed}, ensure_ascii=False, indent=1)
        + "\n"
    )
