"""How every page's template is read."""

from collections.abc import Callable
from typing import Any

import jinja2


def page_template(
    package: str, name: str = "page.html.jinja", **filters: Callable[..., Any]
) -> jinja2.Template:
    """Users' text is escaped, and a missing value is an error."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(one, ".") for one in (package, "cranelab.results")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= filters
    return environment.get_template(name)
