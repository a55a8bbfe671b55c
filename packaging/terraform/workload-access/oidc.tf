locals {
  # Each issuer's settings, with the two values that IAM derives from them.
  issuers = [for oidc in concat(var.oidc[*], values(var.additional_oidc)) : merge(oidc, {
    # A trailing slash stays: the issuers of AKS and Entra have one, and IAM compares it.
    name = trimprefix(oidc.issuer, "https://")
    # IAM compares the aud condition with the token's azp claim when there is one.
    iam_audience = coalesce(oidc.authorized_party, oidc.audience)
  })]

  # IAM knows Google without an OIDC provider.
  google = "accounts.google.com"

  # A Google service account's azp is its subject, and IAM calls the real audience oaud.
  audience_conditions = [for oidc in local.issuers : merge(
    { "${oidc.name}:aud" = oidc.iam_audience },
    oidc.name == local.google ? { "${oidc.name}:aud" = oidc.subjects } : {},
    oidc.name == local.google ? { "${oidc.name}:oaud" = oidc.audience } : {},
  )]

  issuer_statements = [for oidc in local.issuers : {
    Effect = "Allow"
    Principal = {
      Federated = oidc.name == local.google ? oidc.name : "arn:${local.partition}:iam::${local.account}:oidc-provider/${oidc.name}"
    }
    Action = "sts:AssumeRoleWithWebIdentity"
  }]

  # Every condition of a statement must hold, so exact subjects and patterns get a statement each.
  oidc_statements = concat(
    [for index, oidc in local.issuers : merge(local.issuer_statements[index], {
      Condition = { StringEquals = merge(local.audience_conditions[index], { "${oidc.name}:sub" = oidc.subjects }) }
    }) if length(oidc.subjects) > 0],
    [for index, oidc in local.issuers : merge(local.issuer_statements[index], {
      Condition = { StringEquals = local.audience_conditions[index], StringLike = { "${oidc.name}:sub" = oidc.subject_patterns } }
    }) if length(oidc.subject_patterns) > 0],
  )
}

resource "aws_iam_openid_connect_provider" "this" {
  count = length([for oidc in var.oidc[*] : oidc if oidc.create_provider])

  url            = "https://${local.issuers[0].name}"
  client_id_list = [local.issuers[0].iam_audience]
  tags           = var.tags
}

resource "aws_iam_openid_connect_provider" "additional" {
  for_each = {
    for index, key in keys(var.additional_oidc) : key => local.issuers[length(var.oidc[*]) + index]
    if var.additional_oidc[key].create_provider
  }

  url            = "https://${each.value.name}"
  client_id_list = [each.value.iam_audience]
  tags           = var.tags
}
