-- Run once, when PostgreSQL's volume is new. Neither program can open the other's database.
\getenv studio_password LABEL_STUDIO_DATABASE_PASSWORD
\getenv dissent_password DISSENT_DATABASE_PASSWORD

CREATE ROLE label_studio LOGIN PASSWORD :'studio_password';
CREATE DATABASE label_studio OWNER label_studio;
CREATE ROLE dissent LOGIN PASSWORD :'dissent_password';
CREATE DATABASE dissent OWNER dissent;
REVOKE CONNECT ON DATABASE label_studio, dissent FROM PUBLIC;
