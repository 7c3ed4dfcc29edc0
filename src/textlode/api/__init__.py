"""``Index``, and the jobs that join it to readers and models. Each group uses only those after it.

- The workbench's logic: ``browsing``, ``exploring``, ``teaching``, ``spans``, ``selection`` and ``jobs``.
- The commands' logic, a module a job: ``classification``, ``mining``, ``extraction`` and the others.
- ``io``: what those jobs take in and give out.
- ``index``, and in ``indexing`` what it does to change its documents.

Users import the first two groups by these paths, so they stay where they are.
"""
