locals {
  options = {
    "cluster-name"  = var.name
    "region"        = var.region
    "profile"       = var.profile
    "role-arn"      = var.role_arn
    "web-identity"  = var.web_identity
    "audience"      = var.web_identity == null ? null : var.audience
    "wait-for-role" = var.wait_for_role
    # These describe a role's session, so they go when a conditional drops the role.
    "external-id"  = var.role_arn == null ? null : var.external_id
    "session-name" = var.role_arn == null && var.web_identity_role_arn == null ? null : var.session_name
  }

  # eks-token assumes roles in the order given, and the OIDC token assumes the first.
  first_role = compact([var.web_identity_role_arn])

  # One word per option keeps a value that starts with '-' from being read as a flag.
  args = concat(
    ["get"],
    [for arn in local.first_role : "--role-arn=${arn}"],
    [for flag, value in local.options : "--${flag}=${value}" if value != null && value != ""],
  )
}

data "external" "token" {
  count   = var.fetch_token ? 1 : 0
  program = concat([var.command], local.args, ["--output=external"])
}
