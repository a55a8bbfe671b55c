data "aws_caller_identity" "current" {}
data "aws_partition" "current" {}
data "aws_region" "current" {}

locals {
  account   = data.aws_caller_identity.current.account_id
  partition = data.aws_partition.current.partition
  region    = data.aws_region.current.region

  # Decided by role_name, since role_arn may be unknown until apply.
  create_role = var.role_name != null
  role_arn    = local.create_role ? aws_iam_role.this[0].arn : var.role_arn

  # A session passes its transitive tags, as from Pod Identity, and its source identity to the next.
  role_chain_actions = ["sts:AssumeRole", "sts:TagSession", "sts:SetSourceIdentity"]

  trusted_role_statements = [
    for roles in [var.trusted_role_arns] : merge(
      {
        Effect    = "Allow"
        Principal = { AWS = roles }
        Action    = local.role_chain_actions
      },
      { for id in var.external_id[*] : "Condition" => { StringEquals = { "sts:ExternalId" = id } } },
    ) if length(roles) > 0
  ]
}

resource "aws_iam_role" "this" {
  count = local.create_role ? 1 : 0

  name                 = var.role_name
  max_session_duration = var.max_session_duration
  permissions_boundary = var.permissions_boundary
  tags                 = var.tags

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = concat(local.pod_identity_statements, local.oidc_statements, local.trusted_role_statements)
  })

  depends_on = [aws_iam_openid_connect_provider.this, aws_iam_openid_connect_provider.additional]
}

resource "aws_iam_role_policy" "assume_roles" {
  count = length(var.assumable_role_arns) > 0 ? 1 : 0

  name = "assume-roles"
  role = aws_iam_role.this[0].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = local.role_chain_actions
      Resource = var.assumable_role_arns
    }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each = var.iam_policy_arns

  role       = aws_iam_role.this[0].name
  policy_arn = each.value
}
