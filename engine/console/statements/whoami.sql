select session_user::text as name, to_jsonb(siding._visible_routes()) as sees, to_jsonb(siding._visible_routes('operator')) as repairs
