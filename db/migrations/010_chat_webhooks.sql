-- Whose bodies the address takes. Empty: going by its host.
ALTER TABLE webhooks ADD COLUMN kind TEXT NOT NULL DEFAULT '';
-- What messages are signed with. Empty: they are not.
ALTER TABLE webhooks ADD COLUMN secret TEXT NOT NULL DEFAULT '';
