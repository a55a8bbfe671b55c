locals {
  # A release's archive has the program here. The path is relative, so the apply can be in another
  # folder than the plan.
  bundled_program      = "${path.module}/bin/eks-token"
  uses_bundled_program = var.command == null && fileexists(local.bundled_program)
  command              = local.uses_bundled_program ? local.bundled_program : coalesce(var.command, "eks-token")
  is_windows           = can(regex("^([A-Za-z]:|//)", abspath(path.root)))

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

# Providers hide the errors of the program that they run, so a missing platform is reported here.
# On Windows that path is the binary itself, and there is no platform to choose.
data "external" "platform" {
  count = local.uses_bundled_program && !local.is_windows ? 1 : 0

  program = [local.bundled_program, "--check-platform"]
}

data "external" "token" {
  count   = var.fetch_token ? 1 : 0
  program = concat([local.command], local.args, ["--output=external"])
}
