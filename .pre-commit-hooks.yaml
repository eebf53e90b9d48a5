- id: soulgit-validate
  name: Validate SOUL.md
  description: Refuse a soul with an error, such as a credential, a conflict marker or a changed locked part.
  entry: soulgit validate
  language: python
  files: (^|/)SOUL\.md$
  minimum_pre_commit_version: "3.2.0"
