# An input that chooses the identity refuses "", because an unset TF_VAR_ is its usual cause, and
# leaving it out would give the machine's own identity. Null means none. Any other input takes both.

variable "name" {
  description = "Name of the EKS cluster."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[0-9A-Za-z][0-9A-Za-z_.-]*$", var.name))
    error_message = "name must be the cluster's name (letters, digits, '-', '_' and '.'), not its ARN or address."
  }
}

variable "role_arn" {
  description = "IAM role to assume before signing, or null for none."
  type        = string
  default     = null

  validation {
    condition     = var.role_arn == null || can(regex("^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$", var.role_arn))
    error_message = "role_arn must look like arn:aws:iam::111122223333:role/NAME. For no role, pass null, and not an empty string."
  }
}

variable "region" {
  description = "Region whose STS signs the token. By default, that of the environment or the profile."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9-]*$", var.region))
    error_message = "region must look like eu-west-1."
  }
}

variable "profile" {
  description = "AWS profile to start from. The AWS provider's own profile is not inherited."
  type        = string
  default     = null

  validation {
    condition     = var.profile == null || can(regex("\\S", var.profile))
    error_message = "profile is empty. For none, pass null."
  }
}

variable "external_id" {
  description = "External ID that the trust policy of role_arn asks for."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([\\w+=,.@:/-]{2,})?$", var.external_id)) && length(var.external_id) <= 1224
    error_message = "external_id must be 2 to 1224 letters, digits or any of _+=,.@:/-."
  }
}

variable "session_name" {
  description = "Session name for each role. By default, EKSGetTokenAuth."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([\\w+=,.@-]{2,64})?$", var.session_name))
    error_message = "session_name must be 2 to 64 letters, digits or any of _+=,.@-."
  }
}

variable "web_identity" {
  description = "Where the OIDC token that assumes the role comes from, as for --web-identity."
  type        = string
  default     = null

  validation {
    condition     = var.web_identity == null || can(regex("^(github|gcp|azure|azure-msi|(azure-devops|command|file|env):.*\\S.*)$", var.web_identity))
    error_message = "web_identity must be github, gcp, azure, azure-msi, azure-devops:CONNECTION_ID, command:LINE, file:PATH or env:NAME. For none, pass null, and not an empty string."
  }
  validation {
    condition     = var.web_identity == null || var.role_arn != null || var.web_identity_role_arn != null
    error_message = "web_identity needs a role to assume. Set role_arn."
  }
  validation {
    condition     = var.web_identity != null || var.web_identity_role_arn == null
    error_message = "web_identity_role_arn needs web_identity. Without it, you would be whoever the machine's own credentials are."
  }
}

variable "audience" {
  description = "Audience to ask for, when web_identity is github, gcp, azure or azure-msi."
  type        = string
  default     = ""
  nullable    = false
}

variable "web_identity_role_arn" {
  description = "Role that the OIDC token assumes first, when role_arn does not trust the token itself."
  type        = string
  default     = null

  validation {
    condition     = var.web_identity_role_arn == null || can(regex("^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$", var.web_identity_role_arn))
    error_message = "web_identity_role_arn must look like arn:aws:iam::111122223333:role/NAME. For none, pass null, and not an empty string."
  }
}

variable "wait_for_role" {
  description = "How long to go on trying a role that AWS refuses, such as 60s for one that the same apply makes."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^(([0-9]{1,2}|[1-5][0-9]{2}|600)s?|([0-9]|10)m)?$", var.wait_for_role))
    error_message = "wait_for_role must be at most 10 minutes, written like 90s or 2m."
  }
}

variable "fetch_token" {
  description = "Also run eks-token now and output its token, which lands in the state and dies within 15 minutes."
  type        = bool
  default     = false
  nullable    = false
}

variable "command" {
  description = "Name or path of the eks-token binary. By default, the one in a release's archive of this module, or else the one on PATH."
  type        = string
  default     = null

  validation {
    condition     = var.command == null || can(regex("\\S", var.command))
    error_message = "command must name the eks-token binary."
  }
}
