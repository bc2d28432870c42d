"""What a page's head says of its language and version, and of which page it is a copy."""

import re
from dataclasses import dataclass

from turbohtml import Document


@dataclass(frozen=True)
class Claims:
    """Each is empty if the page does not say."""

    language: str  # Without its region.
    version: str
    product: str  # Of those on the site that have versions of their own.
    canonical: str
    is_default_language: bool


def claims_of(tree: Document, path: str) -> Claims:
    head = tree.select_one("head") or tree
    metas = {each.attr("name"): each.attr("content") or "" for each in head.select("meta[name]")}
    links = head.select("link[href]:is([hreflang], [rel~=canonical])")
    canonical = next((each.attr("href") for each in links if each.matches("[rel~=canonical]")), "")
    # Every language's address may end in the page's path, and then the shortest is its own.
    addresses = [each.attr("href") or "" for each in links if each.attr("hreflang")]
    own = min(
        (to for to in addresses if _bare(to).endswith(_bare(f"/{path}"))), key=len, default=""
    )
    tags = [each.attr("hreflang") or "" for each in links if own and each.attr("href") == own]
    root = tree.select_one("html")
    said = [
        metas.get("docsearch:language"),
        *(tag for tag in tags if tag != "x-default"),
        root and (root.attr("lang") or root.attr("xml:lang")),
    ]
    language = re.split("[-_]", str(next(filter(None, said), "")).strip().lower())[0]
    version = metas.get("docsearch:version", "").partition(",")[0].strip()
    product = metas.get("docsearch:docusaurus_tag", "").removesuffix(version) if version else ""
    return Claims(language, version, product, canonical or "", "x-default" in tags)


def _bare(address: str) -> str:
    return re.sub(r"(/index)?\.html?$|/$", "", address)
