"""One spelling for all the URLs of a page."""

import re
from urllib.parse import unquote, urljoin

_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*)://([^/?#]*)([^?#]*)(\?[^#]+)?")
_SCHEME = re.compile(r"\s*[a-zA-Z][a-zA-Z0-9+.-]*:")
_DIGIT, _MARKS = re.compile(r"\d"), re.compile(r"[\W_]+")
_FOLDER_PAGES = ("/index.html", "/index.htm", "/index.shtml", "/index.php", "/default.htm", "/default.aspx")


def address(url: str) -> str:
    """A URL without what does not change the page. Anything else, such as an id, is its own address.

    That is: http or https, the host's letter case, a default port, escapes, a final ``index.html`` or ``/``, and
    the fragment.
    """
    url = url.strip()
    if not (match := _URL.match(url)):
        return url
    scheme, host, path, query = match.groups("")
    scheme, host = scheme.lower(), host.lower()
    if scheme in ("http", "https"):
        scheme, host = "http", host.removesuffix(":80" if scheme == "http" else ":443").removesuffix(".")
    if path.endswith(_FOLDER_PAGES):
        path = path.rpartition("/")[0]
    return f"{scheme}://{host}{unquote(path).rstrip('/')}{query}"


def is_relative(target: str) -> bool:
    return not _SCHEME.match(target)


def resolve(base: str, target: str) -> str:
    """Where a relative link leads from a page. From one that has no URL, it names an id."""
    try:
        return urljoin(base, target.strip()) if _URL.match(base) else target
    except ValueError:
        return target


def site(url: str) -> str:
    """The last two labels of the host, or three under the likes of ``ac.uk``."""
    labels = match[2].partition(":")[0].split(".") if (match := _URL.match(url)) else [""]
    return ".".join(labels[-3 if len(labels) > 2 and len(labels[-1]) == 2 and len(labels[-2]) <= 3 else -2 :])


def path_words(url: str) -> str:
    """The words of a web address after its host, with each digit as 0.

    Ids and local files have none: they are often named after their labels, which new ones will not be.
    """
    if not (match := _URL.match(url)) or match[1] == "file":
        return ""
    return _DIGIT.sub("0", _MARKS.sub(" ", url[match.end(2) :].replace("~", " tilde ")))
