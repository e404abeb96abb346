BEGIN TRANSACTION;
CREATE TABLE jupyter_skills_changes (
        scope TEXT NOT NULL, id TEXT NOT NULL, serial BIGINT NOT NULL, name TEXT NOT NULL,
        action TEXT NOT NULL, status TEXT NOT NULL, actor TEXT NOT NULL, actor_kind TEXT NOT NULL,
        at TEXT NOT NULL, rule TEXT, settled_by TEXT, message TEXT, origin TEXT,
        size BIGINT NOT NULL, PRIMARY KEY (scope, id));
INSERT INTO "jupyter_skills_changes" VALUES('folder:skills','33244942',1,'gone','delete','applied','ada','person','2026-12-29T17:39:08.679509+00:00',NULL,NULL,NULL,NULL,54);
CREATE TABLE jupyter_skills_edits (
        scope TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, was_marked INTEGER NOT NULL,
        old_kind TEXT, new_kind TEXT, old_data BYTEA, new_data BYTEA,
        PRIMARY KEY (scope, id, name));
INSERT INTO "jupyter_skills_edits" VALUES('folder:skills','33244942','gone/SKILL.md',0,'file',NULL,X'2D2D2D0A6E616D653A20676F6E650A6465736372697074696F6E3A20446F6573206F6E65207468696E672E0A2D2D2D0A426F64792E0A',NULL);
CREATE TABLE jupyter_skills_forks (
        scope TEXT NOT NULL, name TEXT NOT NULL, origin TEXT NOT NULL, version TEXT NOT NULL,
        PRIMARY KEY (scope, name));
INSERT INTO "jupyter_skills_forks" VALUES('folder:skills','tide','/skills/shared/tide','d11cb143b04f5a79');
CREATE TABLE jupyter_skills_format (version INTEGER PRIMARY KEY);
INSERT INTO "jupyter_skills_format" VALUES(1);
CREATE TABLE jupyter_skills_marks (
        scope TEXT NOT NULL, key TEXT NOT NULL, seen_kind TEXT, seen_data BYTEA,
        PRIMARY KEY (scope, key));
COMMIT;
