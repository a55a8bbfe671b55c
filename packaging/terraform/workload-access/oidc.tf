locals {
  # A trailing slash stays: the issuers of AKS and Entra have one, and IAM compares it.
  issuer          = var.oidc == null ? null : trimprefix(var.oidc.issuer, "https://")
  create_provider = var.oidc == null ? false : var.oidc.create_provider
  # IAM knows Google without an OIDC provider.
  is_google = local.issuer == "accounts.google.com"

  # IAM compares the aud condition with the token's azp claim when there is one.
  iam_audience = var.oidc == null ? null : coalesce(var.oidc.authorized_party, var.oidc.audience)

  # A Google service account's azp is its subject, and IAM calls the real audience oaud.
  audience_conditions = var.oidc == null ? null : merge(
    { "${local.issuer}:aud" = local.iam_audience },
    local.is_google ? { "${local.issuer}:aud" = var.oidc.subjects } : {},
    local.is_google ? { "${local.issuer}:oaud" = var.oidc.audience } : {},
  )

  oidc_statement = var.oidc == null ? null : {
    Effect = "Allow"
    Principal = {
      Federated = local.is_google ? local.issuer : "arn:${local.partition}:iam::${local.account}:oidc-provider/${local.issuer}"
    }
    Action = "sts:AssumeRoleWithWebIdentity"
  }

  # Every condition of a statement must hold, so exact subjects and patterns get a statement each.
  oidc_statements = concat(
    [for oidc in var.oidc[*] : merge(local.oidc_statement, {
      Condition = { StringEquals = merge(local.audience_conditions, { "${local.issuer}:sub" = oidc.subjects }) }
    }) if length(oidc.subjects) > 0],
    [for oidc in var.oidc[*] : merge(local.oidc_statement, {
      Condition = { StringEquals = local.audience_conditions, StringLike = { "${local.issuer}:sub" = oidc.subject_patterns } }
    }) if length(oidc.subject_patterns) > 0],
  )
}

resource "aws_iam_openid_connect_provider" "this" {
  count = local.create_provider ? 1 : 0

  url            = "https://${local.issuer}"
  client_id_list = [local.iam_audience]
  tags           = var.tags
}
