locals {
  options = {
    "cluster-name" = var.name
    "region"       = var.region
    "profile"      = var.profile
    "role-arn"     = var.role_arn
    # These describe the role's session, so they go when a conditional drops the role.
    "external-id"  = var.role_arn == "" ? "" : var.external_id
    "session-name" = var.role_arn == "" ? "" : var.session_name
  }

  # One word per option keeps a value that starts with '-' from being read as a flag.
  args = concat(["get"], [for flag, value in local.options : "--${flag}=${value}" if value != ""])
}

data "external" "token" {
  count   = var.fetch_token ? 1 : 0
  program = concat([var.command], local.args, ["--output=external"])
}
